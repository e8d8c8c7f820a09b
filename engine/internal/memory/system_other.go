//go:build !linux

package memory

import "github.com/KimMachineGun/automemlimit/memlimit"

// PreferHugePages does nothing on this system.
func PreferHugePages([]byte) {}

// Touch takes the page faults of a region whose contents no longer matter, or are zeros.
func Touch(region []byte) { clear(region) }

func available() uint64 {
	total, _ := memlimit.FromSystem()
	return total
}

func cgroupUse() uint64 { return 0 }

func ownUse() use { return use{} }

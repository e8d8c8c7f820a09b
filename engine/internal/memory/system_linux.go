package memory

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// PreferHugePages spares region most of its page faults and TLB misses, at the
// price of becoming resident a HugePage at a time.
func PreferHugePages(region []byte) {
	if len(region) >= HugePage {
		_ = unix.Madvise(region, unix.MADV_HUGEPAGE) // advice: nothing depends on it
	}
}

// Touch takes the page faults of a region that is about to be written, all in one call.
func Touch(region []byte) {
	_ = unix.Madvise(region, unix.MADV_POPULATE_WRITE) // advice: nothing depends on it
}

// available counts the page cache as free, which sysinfo does not.
func available() uint64 {
	if kibibytes, ok := numberAfter("/proc/meminfo", "MemAvailable:"); ok {
		return kibibytes << 10
	}
	total, _ := memlimit.FromSystem()
	return total
}

// cgroupUse is what the processes of our cgroup hold, files aside.
func cgroupUse() uint64 {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut(string(groups), "0::")
	if used, ok := numberAfter("/sys/fs/cgroup"+strings.TrimSpace(path)+"/memory.stat", "anon "); ok {
		return used
	}
	used, _ := numberAfter("/sys/fs/cgroup/memory/memory.stat", "total_rss ")
	return used
}

func numberAfter(path, label string) (number uint64, ok bool) {
	text, _ := os.ReadFile(path)
	_, rest, _ := bytes.Cut(text, []byte(label))
	_, err := fmt.Fscan(bytes.NewReader(rest), &number)
	return number, err == nil
}

func ownUse() use {
	text, _ := os.ReadFile("/proc/self/statm")
	var size, resident, shared, code, unused, data int64
	_, _ = fmt.Sscan(string(text), &size, &resident, &shared, &code, &unused, &data) // zeros will do
	page := int64(os.Getpagesize())
	return use{mapped: size * page, data: data * page, resident: (resident - shared) * page}
}

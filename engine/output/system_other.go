//go:build !linux

package output

import (
	"errors"
	"os"
)

func canLink(*os.File) bool { return false }

func link(*os.File, string) error { return errors.ErrUnsupported }

func startWriteback(*os.File, int64, int64) {}

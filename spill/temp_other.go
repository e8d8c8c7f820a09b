//go:build !linux

package spill

import (
	"errors"
	"os"
)

// OpenNameless creates a file in dir that never had a name, which only Linux can.
func OpenNameless(string, os.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

func release(File, int64, int64) {}

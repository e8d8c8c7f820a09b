//go:build !linux

package main

import (
	"errors"
	"os"
)

const maxRSSUnit = 1

func evict(*os.File) error { return errors.New("a cold page cache can be had only on Linux") }

func forgetPeakRSS() {}

// Millrace runs MapReduce-style work on one machine.
package main

import (
	"os"

	"millrace/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }

// Kedge keeps cloud resources as they were declared.
package main

import (
	"os"

	"github.com/kedge/kedge/internal/cli"
)

func main() { os.Exit(cli.Main()) }

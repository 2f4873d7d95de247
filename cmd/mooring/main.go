// Command mooring audits and removes the cloud objects of a cluster.
// Installed as kubectl-mooring, it is a kubectl plugin.
package main

import (
	"os"

	"github.com/mooring-project/mooring/internal/cli"
	_ "github.com/mooring-project/mooring/pkg/aws"
	_ "github.com/mooring-project/mooring/pkg/vsphere"
)

func main() { os.Exit(cli.Main(os.Args)) }

// Command mooring-ccm is Mooring's cloud-controller-manager.
package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"          // --logging-format=json
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // API client, work queue and leader election metrics

	"github.com/mooring-project/mooring/internal/ccm"
	_ "github.com/mooring-project/mooring/pkg/aws"     // --cloud-provider=aws
	_ "github.com/mooring-project/mooring/pkg/vsphere" // --cloud-provider=vsphere
)

// gcPercent is half of Go's default. The heap peaks during a listing, and the processor is mostly idle.
const gcPercent = 50

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	command, err := ccm.NewCommand()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	command.SetContext(server.SetupSignalContext())
	os.Exit(cli.Run(command))
}

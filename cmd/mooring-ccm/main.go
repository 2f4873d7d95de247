// Command mooring-ccm is Mooring's cloud-controller-manager.
package main

import (
	"fmt"
	"os"

	"k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"          // --logging-format=json
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // API client, work queue and leader election metrics

	"github.com/mooring-project/mooring/internal/ccm"
	_ "github.com/mooring-project/mooring/pkg/aws"     // --cloud-provider=aws
	_ "github.com/mooring-project/mooring/pkg/vsphere" // --cloud-provider=vsphere
)

func main() {
	command, err := ccm.NewCommand()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	command.SetContext(server.SetupSignalContext())
	os.Exit(cli.Run(command))
}

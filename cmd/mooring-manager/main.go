// Command mooring-manager runs Mooring's in-cluster controllers.
package main

import (
	"os"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/mooring-project/mooring/internal/manager"
)

func main() {
	err := manager.NewCommand().ExecuteContext(signals.SetupSignalHandler())
	klog.Flush()
	if err != nil {
		os.Exit(1)
	}
}

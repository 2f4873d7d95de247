package cli

import (
	"context"
	"io"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/mooring-project/mooring/internal/cli/terminal"
)

// Execute runs one command against the given cluster, which may be nil. Unlike
// Main it touches nothing global, so that many can run in one process. The
// error is nil where the exit status would be 0.
func Execute(ctx context.Context, client kubernetes.Interface, output io.Writer, args ...string) error {
	a := &app{
		name:    "mooring",
		out:     terminal.Stream{Writer: output},
		console: &terminal.Console{Stream: terminal.Stream{Writer: output}},
		now:     time.Now,
		connect: func(kubeFlags, time.Duration) (kubernetes.Interface, error) {
			if client == nil {
				return nil, errNoKubeconfig
			}
			return client, nil
		},
	}
	root := a.rootCommand()
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

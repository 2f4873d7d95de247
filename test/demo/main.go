// Command demo shows Mooring at work on a real API server and a simulated
// cloud, and exits non-zero unless the result is exactly right. Run it with
// `make demo`. With KEEP=1 it then stays up until it is interrupted.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/mooring-project/mooring/test/stage"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	keep := os.Getenv("KEEP")
	err := run(ctx, keep != "" && keep != "0" && keep != "false")
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo FAILED:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) error {
	dir, err := os.MkdirTemp("", "mooring-demo-")
	if err != nil {
		return err
	}
	if err := perform(ctx, dir, keep); err != nil {
		return fmt.Errorf("%w\nThe logs are kept in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

func perform(ctx context.Context, dir string, keep bool) error {
	heading("Starting etcd, kube-apiserver and a simulated cloud, all on loopback")
	cluster, err := stage.StartCluster(ctx, dir)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	heading("A new Node on vSphere")
	if err := initialiseVSphereNode(ctx, cluster, dir); err != nil {
		return err
	}
	heading("Load balancers on NSX-T")
	story, err := newNSXStory(ctx, cluster, dir)
	if err != nil {
		return err
	}
	defer story.close()

	for _, act := range story.acts() {
		heading(act.title)
		if err := act.play(ctx); err != nil {
			return err
		}
	}
	if keep {
		return story.stayUp(ctx)
	}
	fmt.Println("\nTo try kubectl and mooring yourself, run: make demo KEEP=1")
	return nil
}

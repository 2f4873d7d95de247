package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mooring-project/mooring/test/kubeenv"
	"github.com/mooring-project/mooring/test/process"
)

const suggestions = `
In another terminal:

  export PATH=%s:"$PATH"

That gives you a kubectl and a mooring that reach this demo and nothing else. Try:

  kubectl create service loadbalancer hello --tcp=80
  kubectl wait service hello --for=jsonpath='{.status.loadBalancer.ingress}'
  kubectl get services
  mooring audit

Leak a load balancer, and watch the controller find it and sweep it:

  kubectl patch service hello --type=merge -p '{"metadata":{"finalizers":null}}'
  kubectl delete service hello
  mooring audit
  sleep 10; mooring audit

The controller's log is %s
Press Ctrl-C here to stop everything.
`

// stayUp says how to try the programs, and waits for an interrupt.
func (s *show) stayUp(ctx context.Context) error {
	bin := filepath.Join(s.Dir, "bin")
	if err := s.writeWrappers(ctx, bin); err != nil {
		return err
	}
	heading("The demo stays up")
	fmt.Printf(suggestions, quote(bin), s.controller.LogPath)
	select {
	case <-ctx.Done():
		return nil
	case <-s.controller.Done():
		return fmt.Errorf("mooring-ccm has exited\n%s", s.controller.Tail())
	}
}

// writeWrappers saves the user the flags, and keeps the suggested commands away from a real cluster.
func (s *show) writeWrappers(ctx context.Context, bin string) error {
	kubectl, err := kubeenv.Find("kubectl")
	if err != nil {
		return err
	}
	mooring, err := process.Build(ctx, "mooring")
	if err != nil {
		return err
	}
	if err := os.Mkdir(bin, 0o700); err != nil {
		return err
	}
	env := append([]string{"env", "KUBECONFIG=" + s.Kubeconfig, "KUBECACHEDIR=" + filepath.Join(s.Dir, "kubectl-cache")}, s.Env...)
	for name, command := range map[string][]string{
		"kubectl": {kubectl},
		"mooring": append([]string{mooring}, s.CloudFlags()...),
	} {
		script := fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", quote(slices.Concat(env, command)...))
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o700); err != nil {
			return err
		}
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\w./=-]+$`)

// quote writes words for a POSIX shell.
func quote(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

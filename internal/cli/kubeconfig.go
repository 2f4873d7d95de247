package cli

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeRate keeps the reading of owners before each batch from being what a sweep waits for.
const kubeRate = 200

var errNoKubeconfig = errors.New("no kubeconfig names a cluster: pass --kubeconfig, or set KUBECONFIG")

type kubeFlags struct{ path, context string }

// connect finds the cluster as kubectl does, but never falls back on localhost.
// It makes no request. A timeout other than zero bounds each one.
func connect(flags kubeFlags, timeout time.Duration) (kubernetes.Interface, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = flags.path, nil, false
	overrides := &clientcmd.ConfigOverrides{CurrentContext: flags.context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoKubeconfig
	}
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.QPS, config.Burst, config.Timeout = kubeRate, kubeRate, timeout
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	return client, nil
}

package cluster

import (
	"context"
	"fmt"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	informersv1 "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	listersv1 "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// ReadSecret reads a Secret from the API server.
func ReadSecret(ctx context.Context, client kubernetes.Interface, namespace, name string) (*v1.Secret, error) {
	ctx, cancel := context.WithTimeout(WithoutBodies(ctx), requestTimeout)
	defer cancel()
	secret, err := client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading Secret %s/%s: %w", namespace, name, err)
	}
	return secret, nil
}

// SecretWatch follows one Secret, and caches no other.
type SecretWatch struct {
	client          kubernetes.Interface
	namespace, name string
	informer        cache.SharedIndexInformer
	last            atomic.Pointer[v1.Secret]
}

// WatchSecret follows a Secret until stop is closed.
func WatchSecret(client kubernetes.Interface, namespace, name string, stop <-chan struct{}) *SecretWatch {
	informer := informersv1.NewFilteredSecretInformer(client, namespace, 0, cache.Indexers{}, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", name).String()
	})
	go informer.RunWithContext(WithoutBodies(wait.ContextForChannel(stop)))
	return &SecretWatch{client: client, namespace: namespace, name: name, informer: informer}
}

// Get asks the API server until the watch has caught up. If the Secret is
// deleted, as some tools do to replace it, Get returns the last one that it saw.
func (w *SecretWatch) Get(ctx context.Context) (secret *v1.Secret, err error) {
	if w.informer.HasSynced() {
		secret, err = listersv1.NewSecretLister(w.informer.GetIndexer()).Secrets(w.namespace).Get(w.name)
	} else {
		secret, err = ReadSecret(ctx, w.client, w.namespace, w.name)
	}
	if err == nil {
		w.last.Store(secret)
	} else if last := w.last.Load(); last != nil {
		return last, nil
	}
	return secret, err
}

package limit

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// Pager is client-go's pager, for one listing, with an end to a continue token that has none.
func Pager[List runtime.Object](page func(context.Context, metav1.ListOptions) (List, error)) *pager.ListPager {
	var listing Listing
	return pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if options.Continue != "" {
			if err := listing.Follow(options.Continue); err != nil {
				return nil, err
			}
		}
		return page(ctx, options)
	})
}

package cluster

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/mooring-project/mooring/pkg/scope"
)

func TestEveryPageOfOwnersIsReadFromStorageOrNoneIs(t *testing.T) {
	first := v1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "first"}}
	second := v1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "second"}}
	var secondPageErr error
	client := fake.NewSimpleClientset()
	client.PrependReactor("list", "services", func(action clienttesting.Action) (bool, runtime.Object, error) {
		options := action.(clienttesting.ListActionImpl).ListOptions
		assert.Empty(t, options.ResourceVersion, "a version lets the API server answer from a stale cache")
		if options.Continue == "" {
			return true, &v1.ServiceList{ListMeta: metav1.ListMeta{Continue: "more"}, Items: []v1.Service{first}}, nil
		}
		return true, &v1.ServiceList{Items: []v1.Service{second}}, secondPageErr
	})
	source := Source{Client: client, ServedElsewhere: func(*v1.Service) bool { return false }}
	keys := []scope.OwnerKey{ServiceKey(&first), ServiceKey(&second)}

	owners, err := source.Owners(t.Context(), keys)
	require.NoError(t, err)
	assert.Len(t, owners, 2)

	secondPageErr = errors.New("the continue token has expired")
	owners, err = source.Owners(t.Context(), keys)
	require.ErrorIs(t, err, secondPageErr)
	assert.Empty(t, owners)
}

func TestAnOwnerOfAnUnknownKindIsNotCalledGone(t *testing.T) {
	_, err := Source{Client: fake.NewSimpleClientset()}.Owners(t.Context(), []scope.OwnerKey{{Kind: "Gateway", Name: "web"}})
	assert.ErrorContains(t, err, "cannot tell whether Gateway web exists")
}

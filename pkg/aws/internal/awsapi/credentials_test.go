package awsapi

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/aws/internal/settings"
)

func TestARefusedRoleIsNotAskedForByEveryCall(t *testing.T) {
	role := settings.Settings{RoleARN: "arn:aws:iam::123456789012:role/mooring"}
	cloud, requests := stubbed(t, role, func(w http.ResponseWriter, _ *http.Request, _ int64) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
	})
	began := time.Now()
	for range 20 {
		_, err := cloud.EC2.DescribeSubnets(t.Context(), nil)
		require.ErrorContains(t, err, "AssumeRole")
	}
	assert.LessOrEqual(t, requests.Load(), 1+int64(time.Since(began)/loginPause))
}

func TestCredentialsAreAskedForAgainAfterThePause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var refusal error = &smithy.GenericAPIError{Code: "AccessDenied"}
		provider := patient(aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "id", SecretAccessKey: "key"}, refusal
		})))
		retrieve := func() error {
			_, err := provider.Retrieve(t.Context())
			return err
		}
		require.Error(t, retrieve())
		refusal = nil
		time.Sleep(loginPause - time.Second)
		require.ErrorContains(t, retrieve(), "AccessDenied")
		time.Sleep(time.Second)
		assert.NoError(t, retrieve())
	})
}

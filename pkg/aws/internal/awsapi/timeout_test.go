package awsapi

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mooring-project/mooring/pkg/aws/internal/settings"
)

func TestAnEndpointThatHangsIsNamedUnlessTheCallerGaveUpFirst(t *testing.T) {
	const brief = 20 * time.Millisecond
	cloud, _ := stubbed(t, settings.Settings{}, func(http.ResponseWriter, *http.Request, int64) { <-t.Context().Done() })

	_, err := cloud.EC2.DescribeSubnets(t.Context(), nil, func(o *ec2.Options) {
		o.HTTPClient, o.RetryMaxAttempts = &http.Client{Timeout: brief}, 1
	})
	require.Error(t, err)
	assert.Regexp(t, `DescribeSubnets, http://127.0.0.1:\d+/ did not answer in time$`, err.Error())

	ctx, cancel := context.WithTimeout(t.Context(), brief)
	defer cancel()
	_, err = cloud.EC2.DescribeSubnets(ctx, nil)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotContains(t, err.Error(), "did not answer")
}

func TestAReplyThatBreaksOffIsAskedForAgain(t *testing.T) {
	const reply = "<DescribeSubnetsResponse><subnetSet><item><subnetId>subnet-1</subnetId></item></subnetSet></DescribeSubnetsResponse>"
	cloud, requests := stubbed(t, settings.Settings{}, func(w http.ResponseWriter, _ *http.Request, nth int64) {
		w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
		sent := reply
		if nth == 1 {
			sent = reply[:len(reply)/2]
		}
		_, _ = io.WriteString(w, sent)
	})

	listed, err := cloud.EC2.DescribeSubnets(t.Context(), nil)
	require.NoError(t, err)
	assert.Len(t, listed.Subnets, 1)
	assert.EqualValues(t, 2, requests.Load())
}

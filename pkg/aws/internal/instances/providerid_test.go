package instances

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const someID = "i-0123456789abcdef0"

var (
	podAddress = netip.MustParseAddr("10.0.1.7")

	goodProviderIDs = map[string]Ref{
		"aws:///us-east-1a/" + someID:         {Zone: "us-east-1a", ID: someID},
		"aws://us-east-1a/" + someID:          {Zone: "us-east-1a", ID: someID},
		"aws:///us-east-1a/" + someID + "/":   {Zone: "us-east-1a", ID: someID},
		"AWS:///US-EAST-1A/I-0123ABCD\r\n":    {Zone: "us-east-1a", ID: "i-0123abcd"},
		"aws:///us-west-2-lax-1a/x/" + someID: {Zone: "us-west-2-lax-1a", ID: someID},
		"aws:////" + someID:                   {ID: someID},
		"aws:///" + someID:                    {ID: someID},
		someID:                                {ID: someID},

		"aws:///us-east-1a/1abc-2def/fargate-10.0.1.7":                 {Zone: "us-east-1a", Fargate: podAddress},
		"aws:///us-east-1a/1abc-2def/fargate-ip-10-0-1-7.ec2.internal": {Zone: "us-east-1a", Fargate: podAddress},
	}
	badProviderIDs = []string{
		"", "aws://", "aws:///us-east-1a/", "aws:///us-east-1a/vol-0123abcd", "aws:///us-east-1a/i-0123",
		"aws:///us-east-1a/i-*", "aws:///us-east-1a/" + someID + "?x=1", "aws:///example.com/" + someID,
		"gce:///us-east-1a/" + someID, "us-east-1a/" + someID, "aws:///us-east-1a/fargate-ip-10-0-1",
		"aws:///us-east-1a/10.0.1.7", "aws://" + strings.Repeat("/", maxProviderID) + someID,
	}
)

func TestEachSpellingOfAProviderIDIsRead(t *testing.T) {
	for text, want := range goodProviderIDs {
		ref, err := ParseProviderID(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, ref, text)
	}
}

func TestAProviderIDThatEC2CouldNotHaveIssuedIsRefused(t *testing.T) {
	for _, text := range badProviderIDs {
		_, err := ParseProviderID(text)
		assert.ErrorContains(t, err, "provider id", text)
	}
}

func TestAZoneNamesItsRegion(t *testing.T) {
	for zone, region := range map[string]string{
		"us-east-1a": "us-east-1", "us-gov-west-1b": "us-gov-west-1", "us-west-2-lax-1a": "us-west-2",
		"us-east-1-wl1-bos-wlz-1": "us-east-1", "eusc-de-east-1a": "eusc-de-east-1", "eu-west-1": "eu-west-1",
		"use1-az1": "", "nova": "", "": "", "us-east-1.example.com": "",
	} {
		assert.Equal(t, region, RegionOf(zone), zone)
	}
}

func FuzzParseProviderID(f *testing.F) {
	for text := range goodProviderIDs {
		f.Add(text)
	}
	for _, text := range badProviderIDs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ParseProviderID(text)
		if err != nil {
			require.Zero(t, ref)
			require.NotContains(t, err.Error(), "\n")
			return
		}
		require.NotEqual(t, ref.ID != "", ref.Fargate.IsValid(), "it is an instance or a Pod")
		// The region goes into a host name, and the id into a filter.
		require.Empty(t, strings.Trim(RegionOf(ref.Zone)+ref.ID, "abcdefghijklmnopqrstuvwxyz0123456789-"))
		last := ref.ID
		if last == "" {
			last = "fargate-" + ref.Fargate.String()
		}
		again, err := ParseProviderID(ProviderID(ref.Zone, last))
		require.NoError(t, err)
		require.Equal(t, ref, again)
	})
}

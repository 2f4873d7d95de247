package nsxt

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func useSessions(o *Options) { o.RemoteAuth = false }

func useVMC(authHost *stub) func(*Options) {
	return func(o *Options) { o.VMCAuthHost, o.VMCAccessToken = authHost.URL+"/authorize", secretWords }
}

// withLogin sends logins, which are the only POSTs, to their own handler.
func withLogin(login, api http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			login(w, r)
		} else {
			api(w, r)
		}
	}
}

func newSession(w http.ResponseWriter, _ *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "JSESSIONID", Value: "id", Path: "/"})
	http.SetCookie(w, &http.Cookie{Name: "balancer", Value: "node1"})
	w.Header().Set("X-XSRF-TOKEN", "xsrf")
}

// tokens issues t1, t2 and so on, each good for 20 minutes.
func tokens() http.HandlerFunc {
	var n atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token":"t%d","expires_in":1200}`, n.Add(1))
	}
}

// trace names how each request so far was authenticated.
func (s *stub) trace() string {
	var steps []string
	for _, r := range s.requests() {
		scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case r.Method == http.MethodPost:
			steps = append(steps, "login")
		case r.Header.Get("Cookie") == "JSESSIONID=id; balancer=node1" && r.Header.Get("X-XSRF-TOKEN") == "xsrf":
			steps = append(steps, "session"+scheme)
		default:
			steps = append(steps, scheme+r.Header.Get("csp-auth-token"))
		}
	}
	return strings.Join(steps, " ")
}

func TestSessionsAreRenewedOrGivenUp(t *testing.T) {
	listed, denied := ok(emptyList), apiError(403, codeBadLogin)
	for name, c := range map[string]struct {
		login, api http.HandlerFunc
		want       string
	}{
		"one login":      {newSession, listed, "login session session"},
		"expiry":         {newSession, inTurn(listed, denied, listed), "login session session login session"},
		"bad XSRF token": {newSession, inTurn(listed, apiError(403, codeBadXSRFToken), listed), "login session session login session"},
		"busy login":     {inTurn(answer(503, ""), answer(502, ""), newSession), listed, "login login login session session"},
		"no endpoint":    {answer(404, ""), listed, "login Basic Basic"},
		"no cookie":      {ok(""), listed, "login Basic Basic"},
		"does not stick": {newSession, inTurn(denied, denied, listed), "login session login session Basic Basic"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStub(t, withLogin(c.login, c.api))
			client := s.client(t, useSessions)
			require.NoError(t, applyError(t.Context(), client))
			require.NoError(t, applyError(t.Context(), client))
			assert.Equal(t, c.want, s.trace())
		})
	}
}

func TestALackOfRightsIsNoReasonToLogIn(t *testing.T) {
	for code, want := range map[int]string{
		401: "login session session session session",
		// This reply looks like a lapsed session, so it takes one login to tell.
		codeBadLogin: "login session login session Basic session session session",
	} {
		s := newStub(t, withLogin(newSession, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/groups") {
				apiError(403, code)(w, r)
			} else {
				ok(emptyList)(w, r)
			}
		}))
		c := s.client(t, useSessions)
		for range 2 {
			_, err := c.List(t.Context(), Groups)
			assert.ErrorIs(t, err, ErrForbidden)
			assert.NotErrorIs(t, err, ErrLogin)
			assert.NoError(t, listError(t.Context(), c))
		}
		assert.Equal(t, want, s.trace())
	}
}

func TestRejectedCredentialsStayUnderTheLockoutLimit(t *testing.T) {
	for _, method := range []string{"session", "remote", "vmc"} {
		t.Run(method, func(t *testing.T) {
			s := newStub(t, answer(403, `{"error_code":403,"error_message":"wrong: `+secretWords+`"}`))
			c := s.client(t, map[string]func(*Options){"session": useSessions, "remote": func(*Options) {}, "vmc": useVMC(s)}[method])
			clock := stopClock(c)
			for range 15 * 4 {
				for _, err := range together(8, func(int) error { return listError(t.Context(), c) }) {
					require.ErrorIs(t, err, ErrLogin)
					require.NotErrorIs(t, err, ErrRefused)
					require.NotContains(t, err.Error(), "s3cret")
				}
				clock.advance(15 * time.Second)
			}
			assert.Len(t, s.requests(), 4, "attempts in 15 minutes")
		})
	}
}

func TestASuccessResetsTheBackOff(t *testing.T) {
	denied := apiError(403, codeBadLogin)
	s := newStub(t, inTurn(denied, ok(emptyList), denied, ok(emptyList)))
	c := s.client(t)
	clock := stopClock(c)
	for range 2 {
		require.ErrorIs(t, listError(t.Context(), c), ErrLogin)
		require.ErrorContains(t, listError(t.Context(), c), "not trying again for 30s")
		clock.advance(30 * time.Second)
		require.NoError(t, listError(t.Context(), c))
	}
	assert.Equal(t, "Remote Remote Remote Remote", s.trace())
}

func TestMissingCredentialsSendNothing(t *testing.T) {
	s := newStub(t, ok(emptyList))
	unread := errors.New("the Secret is not there yet")
	err := listError(t.Context(), s.client(t, func(o *Options) {
		o.Credentials = func(context.Context) (Credentials, error) { return Credentials{}, unread }
	}))
	assert.ErrorIs(t, err, ErrLogin)
	assert.ErrorIs(t, err, unread)
	assert.ErrorIs(t, listError(t.Context(), s.client(t, func(o *Options) { o.Credentials = fixed("admin", "") })), ErrLogin)
	assert.Empty(t, s.requests())
}

func TestAnotherCallerTakesOverAnAbandonedLogin(t *testing.T) {
	started := make(chan struct{})
	s := newStub(t, withLogin(inTurn(func(w http.ResponseWriter, r *http.Request) {
		close(started)
		hang(w, r)
	}, newSession), ok(emptyList)))
	c := s.client(t, useSessions)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	errs := together(2, func(i int) error {
		if i == 0 {
			return listError(ctx, c)
		}
		<-started
		time.AfterFunc(20*time.Millisecond, cancel)
		return listError(t.Context(), c)
	})
	assert.ErrorIs(t, errs[0], context.Canceled)
	assert.NoError(t, errs[1])
}

func TestTheVMCTokenIsRenewedBeforeItExpires(t *testing.T) {
	issue := tokens()
	s := newStub(t, withLogin(inTurn(issue, answer(500, ""), issue), ok(emptyList)))
	c := s.client(t, useVMC(s))
	clock := stopClock(c)
	for _, wait := range []time.Duration{0, 14 * time.Minute, 2 * time.Minute, 0, time.Minute} {
		clock.advance(wait)
		require.NoError(t, listError(t.Context(), c))
	}
	assert.Equal(t, "login t1 t1 login t1 t1 login t2", s.trace(), "the old token serves while the auth host is down")
	assert.Equal(t, "refresh_token=s3cret+%26%3D%2B%25word", s.requests()[0].body)
}

func TestARejectedVMCTokenIsRenewedOnce(t *testing.T) {
	denied := answer(401, "")
	s := newStub(t, withLogin(tokens(), inTurn(denied, ok(emptyList), denied)))
	c := s.client(t, useVMC(s))
	require.NoError(t, listError(t.Context(), c))
	require.ErrorIs(t, listError(t.Context(), c), ErrLogin)
	require.ErrorIs(t, listError(t.Context(), c), ErrLogin)
	assert.Equal(t, "login t1 login t2 t2 login t3", s.trace())
}

func TestAFailedLoginIsNoVerdictOnTheRequest(t *testing.T) {
	for _, login := range []http.HandlerFunc{apiError(400, 1), apiError(404, 600), ok("{}")} {
		s := newStub(t, login)
		err := deleteError(t.Context(), s.client(t, useVMC(s)))
		require.Error(t, err)
		assert.NotErrorIs(t, err, ErrRefused)
		assert.Equal(t, "login", s.trace())
	}
}

func TestTheVMCAuthHostIsVerifiedEvenIfNSXIsNot(t *testing.T) {
	authHost, s := newStub(t, tokens()), newStub(t, ok(emptyList))
	insecure := func(o *Options) { o.CAFile, o.Insecure = "", true }
	assert.ErrorContains(t, listError(t.Context(), s.client(t, useVMC(authHost), insecure)), "certificate")
	assert.Empty(t, authHost.requests())
	assert.NoError(t, listError(t.Context(), s.client(t, useVMC(authHost))))
}

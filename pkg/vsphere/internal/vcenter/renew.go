package vcenter

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// By default, vCenter locks an account after five failures in three minutes.
const (
	firstPause = time.Minute
	lastPause  = 15 * time.Minute
	// retryPause follows a login that failed for another reason than a rejection.
	retryPause = 5 * time.Second
)

// holdOff spaces out the attempts at a login that fails.
type holdOff struct {
	err   error
	until time.Time
	pause time.Duration
}

func (h *holdOff) blocked(now time.Time) error {
	if now.Before(h.until) {
		return h.err
	}
	return nil
}

func (h *holdOff) fail(now time.Time, err error) error {
	h.err, h.until = err, now.Add(retryPause)
	if errors.Is(err, ErrRejected) {
		h.pause = min(max(firstPause, 2*h.pause), lastPause)
		h.until = now.Add(h.pause)
		h.err = fmt.Errorf("%w; waiting %s, or for new credentials, so that the account is not locked", err, h.pause)
	}
	return h.err
}

type loginState struct {
	// session may belong to older credentials than latest. It serves until they are accepted.
	session *Session
	latest  Credentials
	// accepted is true if the last login with latest succeeded.
	accepted bool
	holdOff  holdOff
	// reported is the text of the last failure that OnLogin heard.
	reported string
}

// session returns a session other than ended, logging in if it has to.
func (c *Client) session(ctx context.Context, ended *Session) (*Session, error) {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.turn.Release(1)
	state := &c.login
	if ended != nil && state.session == ended {
		ended.Vim.CloseIdleConnections()
		state.session = nil
	}
	if err := c.renew(ctx); err != nil && state.session == nil {
		return nil, err
	}
	return state.session, nil
}

func (c *Client) renew(ctx context.Context) error {
	state := &c.login
	credentials, err := c.opts.Credentials(ctx)
	switch {
	case err != nil:
		err = fmt.Errorf("%w: %w", ErrCredentials, err)
		c.reportFailure(ctx, err)
		return err
	case credentials != state.latest:
		*state = loginState{session: state.session, latest: credentials}
	case state.accepted && state.session != nil:
		state.reported = ""
		return nil
	}
	if err := state.holdOff.blocked(c.opts.Clock.Now()); err != nil {
		return err
	}

	// A caller who gives up must not cut a login short: its rejection would go uncounted.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.opts.Timeout)
	defer cancel()
	session, err := c.logIn(ctx, credentials)
	if err != nil {
		state.accepted = false
		err = state.holdOff.fail(c.opts.Clock.Now(), err)
		c.reportFailure(context.WithoutCancel(ctx), err)
		return err
	}
	if !state.accepted {
		c.opts.OnLogin(nil)
	}
	if state.session != nil {
		state.session.close(ctx)
	}
	*state = loginState{session: session, latest: credentials, accepted: true}
	return nil
}

func (c *Client) reportFailure(ctx context.Context, err error) {
	if ctx.Err() == nil && c.login.reported != err.Error() {
		c.login.reported = err.Error()
		c.opts.OnLogin(err)
	}
}

package vcenter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
)

// ErrNoCategory means that the user can see no tag category of that name.
var ErrNoCategory = errors.New("no such tag category")

// taggingLogin is the second session that the tagging service needs.
type taggingLogin struct {
	mu      sync.Mutex
	rest    *rest.Client
	holdOff holdOff
	// categories maps names to ids, which the service tells one request at a time.
	categories map[string]string
}

// Tagged returns, for each object that has a tag of the category, that tag's name. Of several, it is the first by name.
func (s *Session) Tagged(ctx context.Context, category string) (map[Ref]string, error) {
	s.tagging.mu.Lock()
	defer s.tagging.mu.Unlock()
	for renewed := s.tagging.rest == nil; ; renewed = true {
		if err := s.logInToTagging(ctx); err != nil {
			return nil, fmt.Errorf("logging in to the tagging service: %w", err)
		}
		tagged, err := s.tagging.read(ctx, category)
		if err == nil {
			return tagged, nil
		}
		s.tagging.categories = nil
		if rest.IsStatusError(err, http.StatusUnauthorized) {
			if s.tagging.rest = nil; !renewed {
				continue
			}
		}
		return nil, fmt.Errorf("reading tag category %q: %w", category, err)
	}
}

func (s *Session) logInToTagging(ctx context.Context) error {
	now := s.client.opts.Clock.Now
	if err := s.tagging.holdOff.blocked(now()); err != nil || s.tagging.rest != nil {
		return err
	}
	client := rest.NewClient(s.Vim)
	s.client.instrument(&client.Client.Client, "Tagging")
	err := s.authenticateTagging(context.WithoutCancel(ctx), client)
	if rest.IsStatusError(err, http.StatusUnauthorized) {
		err = fmt.Errorf("%w: %w", ErrRejected, err)
	}
	if err != nil {
		return s.tagging.holdOff.fail(now(), err)
	}
	s.tagging.rest, s.tagging.holdOff = client, holdOff{}
	return nil
}

func (s *Session) authenticateTagging(ctx context.Context, client *rest.Client) error {
	ctx, cancel := context.WithTimeout(ctx, s.client.opts.Timeout)
	defer cancel()
	switch {
	case s.credentials.ManagerURL != "":
		cookie := s.Vim.SessionCookie()
		if cookie == nil {
			return errors.New("the shared session has no cookie")
		}
		client.SessionID(cookie.Value)
		return nil
	case s.credentials.isCertificate():
		signer, err := s.issueToken(ctx)
		if err != nil {
			return err
		}
		return client.LoginByToken(client.WithSigner(ctx, signer))
	}
	return client.Login(ctx, url.UserPassword(s.credentials.User, s.credentials.Password))
}

func (t *taggingLogin) read(ctx context.Context, category string) (map[Ref]string, error) {
	manager := tags.NewManager(t.rest)
	categoryID, err := t.categoryID(ctx, manager, category)
	if err != nil {
		return nil, err
	}
	ids, err := manager.ListTagsForCategory(ctx, categoryID)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	attachments, err := manager.ListAttachedObjectsOnTags(ctx, ids)
	if err != nil {
		return nil, err
	}
	tagged := map[Ref]string{}
	for _, attached := range slices.DeleteFunc(attachments, func(a tags.AttachedObjects) bool { return len(a.ObjectIDs) == 0 }) {
		tag, err := manager.GetTag(ctx, attached.TagID)
		if err != nil {
			return nil, err
		}
		for _, object := range attached.ObjectIDs {
			ref := Ref{Type: object.Reference().Type, Value: object.Reference().Value}
			if other, found := tagged[ref]; !found || tag.Name < other {
				tagged[ref] = tag.Name
			}
		}
	}
	return tagged, nil
}

func (t *taggingLogin) categoryID(ctx context.Context, manager *tags.Manager, name string) (string, error) {
	if t.categories[name] == "" {
		ids, err := manager.ListCategories(ctx)
		if err != nil {
			return "", err
		}
		t.categories = map[string]string{}
		for _, id := range ids {
			category, err := manager.GetCategory(ctx, id)
			if err != nil {
				return "", err
			}
			t.categories[category.Name] = id
		}
	}
	if t.categories[name] == "" {
		return "", ErrNoCategory
	}
	return t.categories[name], nil
}

func (t *taggingLogin) close(ctx context.Context) {
	// A session that is in use is left to expire, and does not hold up a login.
	if !t.mu.TryLock() {
		return
	}
	defer t.mu.Unlock()
	if t.rest != nil {
		_ = t.rest.Logout(ctx)
		t.rest = nil
	}
}

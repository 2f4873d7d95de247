package nsxt

import (
	"slices"
	"strconv"
)

// TagMap keeps the first value of each scope.
func (o Object) TagMap() map[string]string {
	values := make(map[string]string, len(o.Tags))
	for _, tag := range slices.Backward(o.Tags) {
		values[tag.Scope] = tag.Value
	}
	return values
}

// Version is the revision as text, or "" if there is none.
func (o Object) Version() string {
	if o.Revision == nil {
		return ""
	}
	return strconv.FormatInt(*o.Revision, 10)
}

// AsListed names an object for Delete, which then refuses it unless it still has this Version.
func AsListed(kind Type, path, version string) Object {
	o := Object{Type: kind, Path: path}
	if revision, err := strconv.ParseInt(version, 10, 64); err == nil {
		o.Revision = &revision
	}
	return o
}

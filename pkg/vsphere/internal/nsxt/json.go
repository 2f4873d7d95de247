package nsxt

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// parseObject returns the zero Result, which has no fields, unless body is a JSON object.
func parseObject(body []byte) (gjson.Result, bool) {
	// Unlike gjson's check, this one bounds the depth of nesting.
	if !json.Valid(body) {
		return gjson.Result{}, false
	}
	if value := gjson.ParseBytes(body); value.IsObject() {
		return value, true
	}
	return gjson.Result{}, false
}

// elements is empty for anything but an array.
func elements(value gjson.Result) []gjson.Result {
	if !value.IsArray() {
		return nil
	}
	return value.Array()
}

// fields is a JSON object whose values stay as text, so that those we do not know pass through intact.
type fields map[string]string

// parseFields takes valid JSON. Anything but an object has no fields.
func parseFields(object string) fields {
	f := fields{}
	if value := gjson.Parse(object); value.IsObject() {
		value.ForEach(func(name, field gjson.Result) bool {
			f[name.Str] = field.Raw
			return true
		})
	}
	return f
}

// take removes a field and returns its value.
func (f fields) take(name string) gjson.Result {
	value := gjson.Parse(f[name])
	delete(f, name)
	return value
}

// setText leaves the field out if the text is empty, as NSX does.
func (f fields) setText(name, text string) {
	if text != "" {
		f[name] = quote(text)
	}
}

// setNumber leaves the field out if it is zero, so that NSX applies its default.
func (f fields) setNumber(name string, number int64) {
	if number != 0 {
		f[name] = strconv.FormatInt(number, 10)
	}
}

// String is the object as JSON, with its fields in order.
func (f fields) String() string {
	var out strings.Builder
	out.WriteByte('{')
	for i, name := range slices.Sorted(maps.Keys(f)) {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(quote(name))
		out.WriteByte(':')
		out.WriteString(f[name])
	}
	out.WriteByte('}')
	return out.String()
}

// compact is String without white space, or "" for an object with no fields.
func (f fields) compact() string {
	if len(f) == 0 {
		return ""
	}
	text := f.String()
	var out bytes.Buffer
	if json.Compact(&out, []byte(text)) != nil {
		return text
	}
	return out.String()
}

func quote(text string) string { return string(gjson.AppendJSONString(nil, text)) }

// array encodes each item as JSON.
func array[T any](items []T, encode func(T) string) string {
	encoded := make([]string, len(items))
	for i, item := range items {
		encoded[i] = encode(item)
	}
	return "[" + strings.Join(encoded, ",") + "]"
}

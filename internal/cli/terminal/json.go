package terminal

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"
)

// JSON escapes the unprintable characters that encoding/json lets through.
func JSON(r any) (string, error) {
	var encoded, escaped strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r); err != nil {
		return "", err
	}
	for _, char := range encoded.String() {
		if char <= '~' || !unprintable(char) {
			escaped.WriteRune(char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String(), nil
}

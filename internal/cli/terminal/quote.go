package terminal

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// bare matches what no shell reads as more than a word. zsh expands a leading "=".
var bare = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Quote makes exactly one shell word of any text. What cannot be shown is
// spelt as $'\xNN', which bash, zsh and ksh read.
func Quote(word string) string {
	if bare.MatchString(word) {
		return word
	}
	if utf8.ValidString(word) && !strings.ContainsFunc(word, unprintable) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Only bare characters are left as they are, so a shell without $'' still runs none of it.
	var quoted strings.Builder
	for _, b := range []byte(word) {
		if bare.Match([]byte{b}) {
			quoted.WriteByte(b)
		} else {
			fmt.Fprintf(&quoted, `\x%02x`, b)
		}
	}
	return "$'" + quoted.String() + "'"
}

// Command joins words into a line that can be pasted into a shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

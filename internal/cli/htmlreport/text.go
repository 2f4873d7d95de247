package htmlreport

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// visible spells out each character that could reorder a line or hide in it.
// Dropping them would make two different ids look the same.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&shown, "[%U]", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// number groups the digits of a count in threes.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// Package terminal prints for people and for pipes. Text from a cloud or a
// cluster goes through Clean, Quote or JSON, and so stays text.
package terminal

import (
	"io"
	"os"
	"slices"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// Stream is an output, and what it can show.
type Stream struct {
	io.Writer
	Terminal bool
	// Width is 0 where lines may have any length.
	Width int
	// redraws says that a line can be erased.
	redraws bool
	colour  bool
}

// Is reports whether a file is a terminal.
func Is(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Of finds out what a file can show.
func Of(file *os.File) Stream {
	if !Is(file) {
		return Stream{Writer: file}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return Sized(file, max(width, 0))
}

// Sized returns a terminal of this width, with colour unless the environment says otherwise.
func Sized(w io.Writer, width int) Stream {
	capable := os.Getenv("TERM") != "dumb"
	return Stream{Writer: w, Terminal: true, Width: width, redraws: capable, colour: capable && os.Getenv("NO_COLOR") == ""}
}

// pageWidth is what a page of documentation or a ticket shows without scrolling.
const pageWidth = 110

// Columns is the width to lay text out for.
func (s Stream) Columns() int {
	if s.Width == 0 {
		return pageWidth
	}
	return s.Width
}

// Fits reports whether no line is wider than the terminal. Any line fits a pipe.
func (s Stream) Fits(lines ...string) bool { return s.Width == 0 || Within(s.Width, lines...) }

// Within reports whether no line is wider than this.
func Within(width int, lines ...string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return text.StringWidthWithoutEscSequences(line) > width })
}

// Paint leaves out go-pretty's own switch, which FORCE_COLOR would turn on for a pipe.
func (s Stream) Paint(words string, colour text.Color) string {
	if !s.colour || colour == text.Reset {
		return words
	}
	return colour.EscapeSeq() + words + text.Reset.EscapeSeq()
}

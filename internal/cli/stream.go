package cli

import (
	"io"
	"os"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// stream is an output, and what it can show.
type stream struct {
	io.Writer
	terminal bool
	// width is 0 where lines may have any length.
	width int
	// redraws says that a line can be erased.
	redraws bool
	colour  bool
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func streamOf(file *os.File) stream {
	if !isTerminal(file) {
		return stream{Writer: file}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return terminalStream(file, max(width, 0))
}

func terminalStream(w io.Writer, width int) stream {
	capable := os.Getenv("TERM") != "dumb"
	_, noColour := os.LookupEnv("NO_COLOR")
	return stream{Writer: w, terminal: true, width: width, redraws: capable, colour: capable && !noColour}
}

// paint leaves out go-pretty's own switch, which FORCE_COLOR would turn on for a pipe.
func (s stream) paint(words string, colour text.Color) string {
	if !s.colour || colour == text.Reset {
		return words
	}
	return colour.EscapeSeq() + words + text.Reset.EscapeSeq()
}

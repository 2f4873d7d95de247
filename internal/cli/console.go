package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/schollz/progressbar/v3"
)

const eraseLine = "\r\x1b[K"

// console is standard error: all that is not the report. It cleans whatever it
// prints, and is safe for concurrent use.
type console struct {
	stream stream
	// keyboard is nil when there is nobody to ask.
	keyboard io.Reader

	mu sync.Mutex
	// status is the last line on a terminal. Other lines are printed above it.
	status string
	warned []string
}

func (c *console) say(format string, args ...any) {
	c.write(clean(fmt.Sprintf(format, args...)) + "\n")
}

// warn prints a warning once, and keeps it for the report.
func (c *console) warn(message string) {
	message = strings.TrimSpace(clean(message))
	c.mu.Lock()
	repeated := slices.Contains(c.warned, message)
	if !repeated {
		c.warned = append(c.warned, message)
	}
	c.mu.Unlock()
	if !repeated {
		c.write(c.stream.paint("Warning:", text.FgYellow) + " " + message + "\n")
	}
}

func (c *console) warnings() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.warned)
}

// fail indents a message's further lines, so that none can pass for a message of its own.
func (c *console) fail(label, message string) {
	var lines []string
	for line := range strings.Lines(message) {
		if line = strings.TrimRight(clean(line), " "); line != "" {
			lines = append(lines, line)
		}
	}
	c.write(c.stream.paint(label+":", text.FgRed) + " " + strings.Join(lines, "\n  ") + "\n")
}

// write prints text that is already clean. A failure has nowhere to be reported.
func (c *console) write(cleaned string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status != "" {
		cleaned = eraseLine + cleaned + c.status
	}
	_, _ = io.WriteString(c.stream, cleaned)
}

func (c *console) setStatus(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.stream.redraws || status == c.status {
		return
	}
	// A line that wraps cannot be erased.
	if c.stream.width > 1 {
		status = text.Trim(status, c.stream.width-1)
	}
	c.status = status
	_, _ = io.WriteString(c.stream, eraseLine+status)
}

// busy shows on a terminal what is being waited for.
func (c *console) busy(activity string) (done func()) {
	c.setStatus(activity + "...")
	return func() { c.setStatus("") }
}

// progress shows a bar on a terminal.
func (c *console) progress(activity string, total int) (step, done func()) {
	bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(io.Discard),
		progressbar.OptionSetDescription(activity), progressbar.OptionSetWidth(30), progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetRenderBlankState(true))
	draw := func() { c.setStatus(strings.TrimSpace(bar.String())) }
	draw()
	step = func() {
		_ = bar.Add(1)
		draw()
	}
	return step, func() { c.setStatus("") }
}

// ask takes only a whole line of "y" or "yes" for consent.
func (c *console) ask(ctx context.Context, question string) bool {
	c.write(clean(question) + " [y/N] ")
	// A read from a terminal cannot be cancelled, so it is left behind.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.keyboard).ReadString('\n')
		answers <- line
	}()
	select {
	case line := <-answers:
		if strings.HasSuffix(line, "\n") {
			return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(line)))
		}
	case <-ctx.Done():
	}
	c.write("\n")
	return false
}

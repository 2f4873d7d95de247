package terminal

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/klog/v2"
)

// Logger prints what is logged to it as warnings.
func (c *Console) Logger() klog.Logger { return klog.New(warningSink{console: c}) }

// warningSink turns what the libraries log into plain warnings. klog hands a
// warning over as information, so all that is not verbose counts as one.
type warningSink struct {
	console *Console
	values  []any
}

func (warningSink) Init(klog.RuntimeInfo) {}

func (warningSink) Enabled(level int) bool { return level == 0 }

func (s warningSink) WithName(string) klog.LogSink { return s }

func (s warningSink) WithValues(values ...any) klog.LogSink {
	return warningSink{console: s.console, values: slices.Concat(s.values, values)}
}

func (s warningSink) Info(_ int, message string, values ...any) { s.Error(nil, message, values...) }

func (s warningSink) Error(err error, message string, values ...any) {
	var details []string
	if err != nil {
		details = append(details, err.Error())
	}
	for pair := range slices.Chunk(slices.Concat(s.values, values), 2) {
		details = append(details, fmt.Sprintf("%v: %v", pair[0], pair[len(pair)-1]))
	}
	if len(details) > 0 {
		message = fmt.Sprintf("%s (%s)", strings.TrimSpace(message), strings.Join(details, "; "))
	}
	s.console.Warn(message)
}

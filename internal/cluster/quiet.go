package cluster

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

// bodyVerbosity is the level from which client-go logs the bodies of requests and replies.
const bodyVerbosity = 8

// WithoutBodies keeps what is read or written under this context out of the log, whatever -v says.
func WithoutBodies(ctx context.Context) context.Context {
	logger := klog.FromContext(ctx)
	if logger.GetSink() == nil {
		return ctx
	}
	return klog.NewContext(ctx, logger.WithSink(cappedSink{logger.GetSink()}))
}

type cappedSink struct{ logr.LogSink }

func (s cappedSink) Enabled(level int) bool { return level < bodyVerbosity && s.LogSink.Enabled(level) }

func (s cappedSink) WithName(name string) logr.LogSink { return cappedSink{s.LogSink.WithName(name)} }

func (s cappedSink) WithValues(keysAndValues ...any) logr.LogSink {
	return cappedSink{s.LogSink.WithValues(keysAndValues...)}
}

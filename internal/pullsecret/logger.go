package pullsecret

import "k8s.io/klog/v2"

// bodyVerbosity is the level from which client-go logs the bodies of requests
// and replies, and so the content of Secrets.
const bodyVerbosity = 8

// withoutBodies returns a logger that stays below bodyVerbosity, whatever the flags say.
func withoutBodies(logger klog.Logger) klog.Logger {
	if logger.GetSink() == nil {
		return logger
	}
	return logger.WithSink(cappedSink{logger.WithCallDepth(1).GetSink()})
}

type cappedSink struct{ klog.LogSink }

func (s cappedSink) Enabled(level int) bool { return level < bodyVerbosity && s.LogSink.Enabled(level) }

// Info and Error are spelled out so that there is always one frame for withoutBodies to skip.
func (s cappedSink) Info(level int, message string, values ...any) {
	s.LogSink.Info(level, message, values...)
}

func (s cappedSink) Error(err error, message string, values ...any) {
	s.LogSink.Error(err, message, values...)
}

func (s cappedSink) WithName(name string) klog.LogSink { return cappedSink{s.LogSink.WithName(name)} }

func (s cappedSink) WithValues(values ...any) klog.LogSink {
	return cappedSink{s.LogSink.WithValues(values...)}
}

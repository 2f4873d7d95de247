package manager

import (
	"flag"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// zapOptions are the --zap-* flags, which msi-acrpull's deployments pass.
type zapOptions struct {
	options zap.Options
	flags   *pflag.FlagSet
}

func (z *zapOptions) addFlags(flags *pflag.FlagSet) {
	bound := flag.NewFlagSet("zap", flag.ContinueOnError)
	z.options.BindFlags(bound)
	z.flags = pflag.NewFlagSet("zap", pflag.ContinueOnError)
	z.flags.AddGoFlagSet(bound)
	flags.AddFlagSet(z.flags)
}

// install returns the program's logger. If any --zap-* flag was given, that is zap, and klog is sent through it.
func (z *zapOptions) install() klog.Logger {
	given := false
	z.flags.VisitAll(func(f *pflag.Flag) { given = given || f.Changed })
	if given {
		klog.SetLoggerWithOptions(zap.New(zap.UseFlagOptions(&z.options)), klog.ContextualLogger(true))
	}
	return klog.Background()
}

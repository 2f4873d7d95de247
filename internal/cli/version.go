package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/mooring-project/mooring/internal/version"
)

type versionReport struct {
	Version   string `json:"version"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Example: `  # For a bug report
  mooring version

  # For a script
  mooring version -o json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			r := versionReport{Version: version.String(), GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			return a.emit(r, func() string { return fmt.Sprintf("mooring %s (%s, %s)\n", r.Version, r.GoVersion, r.Platform) })
		},
	}
}

package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring-project/mooring/internal/version"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mooring",
		Short: "Find and remove the cloud objects that a Kubernetes cluster left behind",
		Long: `Find and remove the cloud objects that a Kubernetes cluster left behind.

A command that changes something shows its plan and asks. With no terminal and
no --yes it only shows.

Exit status: 0 nothing is left to do, 1 orphans were found or remain, 2 the
command could not run or refused.`,
		Example: `  # See what cluster "prod" has in the cloud, then remove its orphans
  mooring audit ` + exampleFlags + `
  mooring sweep ` + exampleFlags,
		Version:       version.String(),
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: a.name},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.out)
	root.SetErr(a.console.stream)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	// Left to cobra, this flag would take -v, which Kubernetes programs keep for verbosity.
	root.Flags().Bool("version", false, "print the version")
	a.flags.register(root.PersistentFlags())
	root.AddCommand(a.auditCommand(), a.sweepCommand(), a.teardownCommand(), a.adoptCommand(), a.checkCommand())
	root.AddCommand(a.volumeCommand(), a.importCommand(), a.generateCommand())
	a.nameExamples(root)
	return root
}

const exampleFlags = "--cloud-provider vsphere --cloud-config vsphere.yaml --cluster-name prod"

// nameExamples makes the examples work as they stand when this is a kubectl plugin.
func (a *app) nameExamples(cmd *cobra.Command) {
	cmd.Example = strings.ReplaceAll(cmd.Example, "\n  mooring ", "\n  "+a.name+" ")
	for _, sub := range cmd.Commands() {
		a.nameExamples(sub)
	}
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/faultshop/faultshop/internal/serve"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve ROLE",
		Short: "Run one node of the shop, as the real runtimes and compose.yaml do",
		Args:  cobra.ExactArgs(1), ValidArgs: serve.Roles(),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := serve.Read(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		return serve.Run(cmd.Context(), config, serve.Streams{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()})
	}
	return cmd
}

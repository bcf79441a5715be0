package main

import (
	"github.com/spf13/cobra"

	"github.com/faultshop/faultshop/scenarios"
)

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "show NAME",
		Short:     "Print a built-in scenario, to read or to start your own from",
		Example:   "  faultshop show slow-inventory > mine.yaml",
		Args:      cobra.ExactArgs(1),
		ValidArgs: scenarios.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, text, err := scenarios.Read(args[0])
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}

package services

import (
	"fmt"
	"os"
	"time"

	"github.com/kedge/kedge/services/internal/gitsync"
	"github.com/kedge/kedge/services/internal/intake"
	"github.com/kedge/kedge/services/internal/platform"
)

const minGitPollInterval = 100 * time.Millisecond

func (s *Server) newGitSync(role *platform.Role, front *intake.Service) service {
	syncer := gitsync.New(role, gitsync.Options{PollInterval: s.config.GitPollInterval, LocalRoots: s.config.GitLocalRoots, Brake: s.config.brake()})
	for _, route := range gitsync.WebhookRoutes {
		front.HandleSigned(route, syncer)
	}
	return syncer
}

func (c Config) validateGit() error {
	if c.GitPollInterval != 0 && c.GitPollInterval < minGitPollInterval {
		return fmt.Errorf("--git-poll-interval must be at least %s", minGitPollInterval)
	}
	for _, root := range c.GitLocalRoots {
		if _, err := os.ReadDir(root); err != nil {
			return fmt.Errorf("--git-local-root: %w", err)
		}
	}
	return nil
}

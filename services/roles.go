package services

import (
	"context"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/composer"
	"github.com/kedge/kedge/services/internal/executor"
	"github.com/kedge/kedge/services/internal/intake"
	"github.com/kedge/kedge/services/internal/monitor"
	"github.com/kedge/kedge/services/internal/notifier"
	"github.com/kedge/kedge/services/internal/packages"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/secretstore"
	"github.com/kedge/kedge/services/internal/watcher"
)

// service runs until its context ends, and returns once it has drained.
type service interface {
	Run(ctx context.Context) error
}

// together are services that share one role's leases. If one fails, all stop.
type together []service

func (t together) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, one := range t {
		group.Go(func() error { return one.Run(ctx) })
	}
	return group.Wait()
}

// startRoles starts intake last, so that the kinds are registered before any claim is judged.
func (s *Server) startRoles() error {
	if err := s.followStore(); err != nil {
		return err
	}
	if s.door != nil {
		s.door.tokens.Store(access.NewAuthenticator(s.index, s.platform.Installation.AdminToken, s.platform.Now))
		s.work(s.door.Run)
	}
	for _, provider := range s.config.Providers {
		if err := s.startCloud(provider); err != nil {
			return err
		}
	}
	if err := s.index.Sync(s.working); err != nil {
		return err
	}
	if err := s.startRole(Composer, "", s.newComposer); err != nil {
		return err
	}
	var front *intake.Service
	err := s.startRole(Intake, "", func(role *platform.Role) (service, error) {
		front = intake.New(role, s.config.Version, s.functions.Call)
		front.ServeTraces(s.archive)
		front.Handle("POST "+insight.RotationPath, http.HandlerFunc(s.rotateKey))
		monitor.ReportEstate(role)
		return together{front, notifier.New(role), s.newGitSync(role, front), s.newBackups(role, front)}, nil
	})
	if err != nil || front == nil {
		return err
	}
	if err := s.serveConsole(front); err != nil {
		return err
	}
	s.routes = front.Routes()
	return s.serveAPI(s.monitor.Before(front.Handler()))
}

func (s *Server) newComposer(role *platform.Role) (service, error) {
	return together{composer.New(role, s.functions.Call), packages.New(role, s.functions, s.config.PackagesDir), secretstore.InClusters(role, s.config.ObserveOnly)}, nil
}

func (s *Server) startCloud(provider executors.Provider) error {
	if err := s.register(provider); err != nil {
		return err
	}
	if provider.Close != nil {
		// This comes before the roles' leases are given up, so that no other replica takes over work that still runs.
		defer s.onClose(provider.Close)
	}
	err := s.startRole(Executor, "-"+provider.Name, func(role *platform.Role) (service, error) {
		resources, err := executor.New(s.working, role, provider, executor.Options{
			Allowance: s.allowance, Workers: s.config.Workers, Brake: s.config.brake(), ObserveOnly: s.config.ObserveOnly,
		})
		if err != nil || provider.StoreType == "" {
			return resources, err
		}
		return together{resources, secretstore.InCloud(role, provider, resources.Sessions(), s.config.ObserveOnly)}, nil
	})
	if err != nil {
		return err
	}
	return s.startRole(Watcher, "-"+provider.Name, func(role *platform.Role) (service, error) {
		return watcher.New(s.working, role, provider, watcher.Options{
			DataDir: s.config.DataDir, SweepInterval: s.config.SweepInterval, HealthySweepInterval: s.config.HealthySweepInterval,
			FeedPatience: s.config.FeedPatience, Allowance: s.allowance, ObserveOnly: s.config.ObserveOnly,
		})
	})
}

// register stores a provider's kinds. Only an executor knows which are really served, so other
// roles just fill the gap until the first one starts.
func (s *Server) register(provider executors.Provider) error {
	stored, err := s.platform.Objects.Get(s.working, store.NewKey(admission.RegistrationKind, "", provider.Name))
	if err != nil || stored.Object != nil && !s.config.runs(Executor) {
		return err
	}
	return admission.Register(s.working, s.platform.Objects, provider)
}

// followStore builds the index, which outlasts the services' drain.
func (s *Server) followStore() (err error) {
	lasting, end := context.WithCancel(context.WithoutCancel(s.working))
	s.onClose(end)
	defer context.AfterFunc(s.working, end)()
	s.index, err = s.platform.Objects.Index(lasting, s.config.Log)
	return err
}

// startRole gives a service leases of its own, which outlast its drain.
func (s *Server) startRole(name Role, suffix string, build func(*platform.Role) (service, error)) error {
	if !s.config.runs(name) {
		return nil
	}
	role := s.platform.NewRole(s.index, string(name)+suffix, s.replica, s.config.Log)
	built, err := build(role)
	if err != nil {
		return err
	}
	lasting, end := context.WithCancel(context.WithoutCancel(s.working))
	var leases sync.WaitGroup
	s.onClose(func() {
		end()
		leases.Wait()
	})
	if err := role.AnswerVitals(lasting); err != nil {
		return err
	}
	s.monitor.Add(role)
	s.work(built.Run)
	leases.Go(func() { role.Leases.Run(lasting) })
	return nil
}

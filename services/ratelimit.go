package services

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/services/internal/cloud"
)

func (c Config) allowance() (cloud.Allowance, error) {
	allowance, known := cloud.Allowance{Share: c.BudgetShare}, sync.OnceValue(c.cloudServices)
	for _, text := range c.RateLimits {
		override, err := parseRateLimit(text)
		if err != nil {
			return allowance, err
		}
		service, _, _ := strings.Cut(strings.ToLower(override.Calls), "/")
		if !slices.Contains(known(), service) {
			return allowance, fmt.Errorf("--rate-limit %q names no service that kedge calls; did you mean %s?", text, cmp.Or(shape.Nearest(service, known()), "*"))
		}
		allowance.Overrides = append(allowance.Overrides, override)
	}
	return allowance, nil
}

// cloudServices builds every outline of a bridge, of which there are thousands.
func (c Config) cloudServices() []string {
	known := []string{"*"}
	for _, provider := range c.Providers {
		known = append(known, provider.Services...)
		if provider.Bridge == nil {
			continue
		}
		for _, kind := range provider.Bridge.Outlines() {
			service, _, _ := strings.Cut(kind.Group, ".")
			known = append(known, service)
		}
	}
	slices.Sort(known)
	return slices.Compact(known)
}

// parseRateLimit reads "ec2/DescribeVpcs=40:200": which calls, their rate a second, and a burst.
func parseRateLimit(text string) (cloud.Override, error) {
	calls, limit, _ := strings.Cut(text, "=")
	rate, burst, hasBurst := strings.Cut(limit, ":")
	override := cloud.Override{Calls: calls}
	var err error
	override.PerSecond, err = strconv.ParseFloat(rate, 64)
	if override.Burst = override.PerSecond; err == nil && hasBurst {
		override.Burst, err = strconv.ParseFloat(burst, 64)
	}
	const largest = 1e9
	if calls == "" || err != nil || !(override.PerSecond > 0 && override.PerSecond <= largest && override.Burst > 0 && override.Burst <= largest) {
		return override, fmt.Errorf("--rate-limit %q is not valid; write SERVICE[/OPERATION]=PER_SECOND[:BURST], such as rds=20:40", text)
	}
	return override, nil
}

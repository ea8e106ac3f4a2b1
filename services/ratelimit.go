package services

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kedge/kedge/services/internal/cloud"
)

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

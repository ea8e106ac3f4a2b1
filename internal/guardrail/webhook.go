package guardrail

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/pki"
)

const (
	maxAnswerBytes = 3 << 20
	maxRemarks     = 20
)

// Webhook is one of a ValidatingWebhookConfiguration's.
type Webhook struct {
	spec       registration.ValidatingWebhook
	resources  registration.MatchResources
	conditions matchconditions.Matcher
	client     *http.Client
	problems   model.Problems
}

// NewWebhooks reads a configuration that has been admitted, and so has its defaults.
func NewWebhooks(o *object.Object) (webhooks []*Webhook, err error) {
	configuration, err := object.Decode[registration.ValidatingWebhookConfiguration](o)
	if err != nil {
		return nil, err
	}
	for i, spec := range configuration.Webhooks {
		c, err := newCompiler(false)
		if err != nil {
			return nil, err
		}
		w := &Webhook{spec: spec, resources: registration.MatchResources{NamespaceSelector: spec.NamespaceSelector, ObjectSelector: spec.ObjectSelector}}
		for _, rule := range spec.Rules {
			w.resources.ResourceRules = append(w.resources.ResourceRules, registration.NamedRuleWithOperations{RuleWithOperations: rule})
		}
		w.conditions = c.matcher(fmt.Sprintf("webhooks[%d].matchConditions", i), spec.MatchConditions, spec.FailurePolicy)
		w.problems, w.client = c.problems, &http.Client{
			Transport: pki.Trusting(spec.ClientConfig.CABundle), Timeout: time.Duration(*spec.TimeoutSeconds) * time.Second,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		webhooks = append(webhooks, w)
	}
	return webhooks, nil
}

func (w *Webhook) judge(ctx context.Context, r review, authz authorizer.UnconditionalAuthorizer) (findings Findings) {
	source, matched := "webhook "+w.spec.Name, w.conditions.Match(ctx, r.VersionedAttributes, nil, authz)
	if !matched.Matches && matched.Error == nil {
		return nil
	}
	answer, err := (*admissionv1.AdmissionResponse)(nil), matched.Error
	if err == nil {
		answer, err = w.call(ctx, r)
	}
	if err != nil {
		open := failsOpen(w.spec.FailurePolicy)
		return Findings{{Text: worded(source, "cannot be asked: "+err.Error()), Deny: !open, Audit: open, Passing: true}}
	}
	for _, warning := range answer.Warnings[:min(len(answer.Warnings), maxRemarks)] {
		findings = append(findings, Finding{Text: worded(source, warning), Warn: true})
	}
	if !answer.Allowed {
		why := "it gave no reason"
		if answer.Result != nil && answer.Result.Message != "" {
			why = answer.Result.Message
		}
		findings = append(findings, Finding{Text: worded(source, why), Deny: true, Passing: true})
	}
	return findings
}

func (w *Webhook) call(ctx context.Context, r review) (*admissionv1.AdmissionResponse, error) {
	asked := admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}, Request: r.request}
	asked.Request.UID, asked.Request.Object.Object, asked.Request.OldObject.Object = uuid.NewUUID(), r.VersionedObject.Object(), r.VersionedOldObject.Object()
	body, err := json.Marshal(asked)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, *w.spec.ClientConfig.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The URL's path may be a secret, and any team can read this.
		return nil, failed.Err
	}
	defer response.Body.Close()
	var answered admissionv1.AdmissionReview
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("it answered %d", response.StatusCode)
	case json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answered) != nil || answered.TypeMeta != asked.TypeMeta || answered.Response == nil:
		return nil, errors.New("its answer is not an AdmissionReview of admission.k8s.io/v1")
	case answered.Response.UID != asked.Request.UID:
		return nil, errors.New("its answer has another request's uid")
	}
	return answered.Response, nil
}

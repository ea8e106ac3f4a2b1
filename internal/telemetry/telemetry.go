// Package telemetry sets up tracing, and carries trace context through messages and the store.
package telemetry

import (
	"context"
	"os"

	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Header is the W3C header, and CloudEvents extension, that holds trace context.
const Header = "traceparent"

const scope = "github.com/kedge/kedge"

// NewProvider returns a tracer provider that follows the standard OTEL_* settings. Where they
// name no destination nothing is exported, but trace ids are still made and passed on.
func NewProvider(ctx context.Context) (*sdktrace.TracerProvider, error) {
	described, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "kedge")), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	options := []sdktrace.TracerProviderOption{sdktrace.WithResource(described)}
	if exportWanted() {
		exporter, err := autoexport.NewSpanExporter(ctx)
		if err != nil {
			return nil, err
		}
		options = append(options, sdktrace.WithBatcher(exporter))
	}
	return sdktrace.NewTracerProvider(options...), nil
}

func exportWanted() bool {
	destination := os.Getenv("OTEL_TRACES_EXPORTER") + os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT") + os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	return destination != "" && os.Getenv("OTEL_SDK_DISABLED") != "true"
}

// Tracer returns kedge's tracer.
func Tracer(provider trace.TracerProvider) trace.Tracer { return provider.Tracer(scope) }

// Child starts a span under the one in ctx. It records nothing if there is none.
func Child(ctx context.Context, name string, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	return Tracer(trace.SpanFromContext(ctx).TracerProvider()).Start(ctx, name, options...)
}

// End ends a span, marking it as failed if err is set.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}

// Parent returns the traceparent of the span in ctx, or "".
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[Header]
}

// WithParent continues the trace that a traceparent names. An invalid one changes nothing.
func WithParent(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{Header: traceparent})
}

// Link returns a link to the span that a traceparent names.
func Link(traceparent string) trace.Link {
	return trace.LinkFromContext(WithParent(context.Background(), traceparent))
}

// TraceID returns the id of the trace in ctx, or "".
func TraceID(ctx context.Context) string {
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		return span.TraceID().String()
	}
	return ""
}

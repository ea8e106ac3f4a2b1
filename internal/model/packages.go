package model

import (
	"github.com/kedge/kedge/internal/shape"

	"github.com/kedge/kedge/schemas"
)

const packagesGroup = "pkg.crossplane.io"

var (
	packageColumns = []schemas.Column{conditionColumn("Installed"), conditionColumn("Healthy"), textColumn("PACKAGE", ".spec.package")}
	inertColumns   = []schemas.Column{conditionColumn("Effective")}
)

var (
	providerPackage = builtin{
		kind:   schemas.Kind{Group: packagesGroup, Kind: "Provider", Plural: "providers", Versions: []string{"v1"}},
		schema: runtimePackageSchema, columns: packageColumns,
	}
	functionPackage = builtin{
		kind:   schemas.Kind{Group: packagesGroup, Kind: "Function", Plural: "functions", Versions: []string{"v1", "v1beta1"}},
		schema: runtimePackageSchema, columns: packageColumns,
	}
	configurationPackage = builtin{
		kind:   schemas.Kind{Group: packagesGroup, Kind: "Configuration", Plural: "configurations", Versions: []string{"v1"}},
		schema: configurationSchema, columns: packageColumns,
	}
	controllerConfig = builtin{
		kind:   schemas.Kind{Group: packagesGroup, Kind: "ControllerConfig", Plural: "controllerconfigs", Versions: []string{"v1alpha1"}},
		schema: func(string) shape.Schema { return withSpec(shape.AnyObject) }, columns: inertColumns,
	}
	deploymentRuntimeConfig = builtin{
		kind:   schemas.Kind{Group: packagesGroup, Kind: "DeploymentRuntimeConfig", Plural: "deploymentruntimeconfigs", Versions: []string{"v1beta1"}},
		schema: runtimeConfigSchema, columns: inertColumns,
	}
	activationPolicy = builtin{
		kind: schemas.Kind{
			Group: extensionsGroup, Kind: "ManagedResourceActivationPolicy", Plural: "managedresourceactivationpolicies",
			ShortNames: []string{"mrap"}, Versions: []string{"v1alpha1"},
		},
		schema: activationPolicySchema, columns: inertColumns,
	}
)

func packageFields() shape.Fields {
	return shape.Fields{
		"package":                     shape.Name,
		"packagePullPolicy":           shape.Enum("IfNotPresent", "Always", "Never"),
		"packagePullSecrets":          shape.List(byName()),
		"revisionActivationPolicy":    shape.Enum("Automatic", "Manual"),
		"revisionHistoryLimit":        shape.Integer,
		"ignoreCrossplaneConstraints": shape.Boolean,
		"skipDependencyResolution":    shape.Boolean,
		"commonLabels":                shape.StringMap,
	}
}

func runtimePackageSchema(string) shape.Schema {
	fields := packageFields()
	fields["controllerConfigRef"] = byName()
	fields["runtimeConfigRef"] = shape.Object(shape.Fields{"apiVersion": shape.String, "kind": shape.String, "name": shape.Name}, "name")
	return withSpec(shape.Object(fields, "package"))
}

func configurationSchema(string) shape.Schema {
	fields := packageFields()
	fields["revisionActivationPolicy"] = shape.Only("Automatic", "must be Automatic, since kedge keeps no package revisions; change spec.package when you want the upgrade")
	return withSpec(shape.Object(fields, "package"))
}

func runtimeConfigSchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{"deploymentTemplate": shape.AnyObject, "serviceTemplate": shape.AnyObject, "serviceAccountTemplate": shape.AnyObject}))
}

func activationPolicySchema(string) shape.Schema {
	return withSpec(shape.Object(shape.Fields{"activate": shape.List(shape.Name)}, "activate"))
}

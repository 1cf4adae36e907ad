package tenant

import (
	"context"
	"errors"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Role is a ClusterRole that an administrator binds to a tenant's identity.
type Role string

// Each role includes those before it, so one RoleBinding is always enough.
const (
	RoleExec  Role = "lifeboat-tenant-exec"
	RoleEdit  Role = "lifeboat-tenant-edit"
	RoleAdmin Role = "lifeboat-tenant-admin"
)

// Right is something that a tenant may do only with a grant.
type Right struct {
	// action completes "the tenant may not".
	action string
	role   Role
	access authorizationv1.ResourceAttributes
}

var (
	// Exec is needed for every command, whoever wrote it.
	Exec = Right{"run commands in pods (hooks, dumps and checks)", RoleExec, authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods", Subresource: "exec"}}
	// Override is needed to restore anything otherwise than it was captured. Its resource exists only in RBAC.
	Override = Right{"change what is restored (patches, registries and storageClassMapping)", RoleEdit,
		authorizationv1.ResourceAttributes{Verb: "use", Group: lifeboatv1.GroupVersion.Group, Resource: "overrides"}}
	// ReadSecrets is needed to see a Secret in a backup or a point. It comes with Override, since a pod of one's own can read any.
	ReadSecrets = Right{"read Secrets from backups and recovery points", RoleEdit, Override.access}

	useSystemNamespace = Right{"work in its namespace, which is named like a system namespace", RoleAdmin,
		authorizationv1.ResourceAttributes{Verb: "escalate", Group: rbacv1.GroupName, Resource: "roles"}}
)

// ToApply returns the rights that overrides need, which are none if they change nothing.
func ToApply(overrides lifeboatv1.Overrides) []Right {
	if overrides.Empty() {
		return nil
	}
	return []Right{Override}
}

// Bind is needed to give a role to anyone but the namespace's own service accounts.
func Bind(action string, role rbacv1.RoleRef) Right {
	resource := "roles"
	if role.Kind == "ClusterRole" {
		resource = "clusterroles"
	}
	return Right{action, RoleAdmin, authorizationv1.ResourceAttributes{Verb: "bind", Group: rbacv1.GroupName, Resource: resource, Name: role.Name}}
}

// Check returns a Refusal unless the tenant may work in its namespace at all, and holds each of the rights.
func (i Identity) Check(ctx context.Context, rights ...Right) error {
	if !i.IsTenant() {
		return nil
	}
	if i.inSystemNamespace() {
		rights = append([]Right{useSystemNamespace}, rights...)
	}
	as := i.WithOwnRights()
	for _, right := range rights {
		right.access.Namespace = i.Namespace
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: as.UserName, Groups: as.Groups, ResourceAttributes: &right.access,
		}}
		if err := i.Agent.Create(ctx, review); err != nil {
			return fmt.Errorf("ask whether tenant %s may %s: %w", i.Namespace, right.action, err)
		}
		if !review.Status.Allowed {
			return i.Refuse(ctx, right.action, right.role)
		}
	}
	return nil
}

// Refusal says what a tenant may not do, and how to allow it.
type Refusal struct {
	namespace, action string
	role              Role
	namespaceMissing  bool
}

// Refuse returns the Refusal of an action that the role would allow.
func (i Identity) Refuse(ctx context.Context, action string, role Role) error {
	err := i.Agent.Get(ctx, client.ObjectKey{Name: i.Namespace}, &corev1.Namespace{})
	return &Refusal{i.Namespace, action, role, apierrors.IsNotFound(err)}
}

// Error ends with the command, so that it can be copied to the end of the line.
func (r *Refusal) Error() string {
	command := fmt.Sprintf("kubectl -n %[1]s create rolebinding %[2]s --clusterrole=%[2]s --user=%[3]s%[1]s", r.namespace, r.role, userPrefix)
	if r.namespaceMissing {
		command = "kubectl create namespace " + r.namespace + "; " + command
	}
	return fmt.Sprintf("on this cluster, tenant %s may not %s. To allow that, an administrator runs there: %s", r.namespace, r.action, command)
}

// Refused reports whether an error is a Refusal.
func Refused(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused
}

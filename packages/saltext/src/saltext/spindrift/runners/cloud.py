"""Create, list and destroy machines with spindrift, from the master."""

from __future__ import annotations

from typing import TYPE_CHECKING

from salt.exceptions import CommandExecutionError

from saltext.spindrift import command

if TYPE_CHECKING:
    __opts__: dict[str, object]
    __context__: dict[str, object]


def _call(function: str, kwargs: dict[str, object], **args: object) -> object:
    outcome: dict[str, object] = {}
    try:
        result = command.call(command.Caller(__opts__, {}, outcome), function, kwargs, **args)
    except CommandExecutionError as error:
        # Salt shows a runner's exception as a traceback.
        result, outcome = {"Error": str(error), "result": False}, {"retcode": 1}
    # The job takes its code from the context, and salt-run takes its own from the result.
    __context__.update(outcome)
    return {**result, **outcome} if isinstance(result, dict) else result


def list_sizes(provider: str = "all") -> object:
    """
    List the sizes of a provider, or of all.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.list_sizes aws
    """
    return _call("list_sizes", {}, provider=provider)


def list_images(provider: str = "all") -> object:
    """
    List the images of a provider, or of all.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.list_images aws
    """
    return _call("list_images", {}, provider=provider)


def list_locations(provider: str = "all") -> object:
    """
    List the locations of a provider, or of all.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.list_locations aws
    """
    return _call("list_locations", {}, provider=provider)


def query(query_type: str = "list_nodes") -> object:
    """
    List every machine, with its main fields. It fails if a provider cannot be read.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.query
    """
    return _call("query", {}, query_type=query_type)


def full_query(query_type: str = "list_nodes_full") -> object:
    """
    List every machine, with all that its provider says of it.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.full_query
    """
    return _call("query", {}, query_type=query_type)


def select_query(query_type: str = "list_nodes_select") -> object:
    """
    List every machine, with the fields named in query.selection.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.select_query
    """
    return _call("query", {}, query_type=query_type)


def profile(
    prof: str | None = None, instances: object = None, opts: object = None, **kwargs: object
) -> object:
    """
    Create machines from a profile. Other keywords override its settings, and test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.profile web web1,web2 size=t3.large
    """
    name, names = kwargs.pop("profile", None), kwargs.pop("names", None)
    overrides = kwargs.pop("vm_overrides", None)
    return _call(
        "profile", kwargs, profile=prof or name, names=instances or names, vm_overrides=overrides, opts=opts
    )


def create(provider: str, instances: object, opts: object = None, **kwargs: object) -> object:
    """
    Create machines from settings, with no profile. test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.create aws web1 image=ami-0abc size=t3.micro
    """
    return _call("create", kwargs, provider=provider, names=instances, opts=opts)


def map_run(path: str | None = None, opts: object = None, **kwargs: object) -> object:
    """
    Create the missing machines of a map: a path, or map_data. test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.map_run /etc/salt/web.map parallel=True
    """
    return _call("map_run", kwargs, path=path, opts=opts)


def destroy(instances: object, opts: object = None, provider: str | None = None, **kwargs: object) -> object:
    """
    Destroy machines. test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.destroy web1,web2
    """
    return _call("destroy", kwargs, names=instances, provider=provider, opts=opts)


def action(
    func: str | None = None,
    cloudmap: str | None = None,
    instances: object = None,
    provider: str | None = None,
    instance: str | None = None,
    opts: object = None,
    **kwargs: object,
) -> object:
    """
    Run an action on machines or, given only a provider, one of its functions.

    CLI Example:

    .. code-block:: bash

        salt-run cloud.action stop instance=web1
    """
    return _call(
        "action",
        kwargs,
        fun=func,
        cloudmap=cloudmap,
        names=instances,
        provider=provider,
        instance=instance,
        opts=opts,
    )

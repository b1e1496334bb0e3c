"""Create, list and destroy machines with spindrift, from the cloud files and the pillar key `cloud`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from saltext.spindrift import command

if TYPE_CHECKING:
    __opts__: dict[str, object]
    __pillar__: dict[str, object]
    __context__: dict[str, object]


def _call(function: str, kwargs: dict[str, object], **args: object) -> object:
    return command.call(command.Caller(__opts__, __pillar__, __context__), function, kwargs, **args)


def list_sizes(provider: str = "all") -> object:
    """
    List the sizes of a provider, or of all.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.list_sizes aws
    """
    return _call("list_sizes", {}, provider=provider)


def list_images(provider: str = "all") -> object:
    """
    List the images of a provider, or of all.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.list_images aws
    """
    return _call("list_images", {}, provider=provider)


def list_locations(provider: str = "all") -> object:
    """
    List the locations of a provider, or of all.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.list_locations aws
    """
    return _call("list_locations", {}, provider=provider)


def query(query_type: str = "list_nodes") -> object:
    """
    List every machine, with its main fields. It fails if a provider cannot be read.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.query
    """
    return _call("query", {}, query_type=query_type)


def full_query(query_type: str = "list_nodes_full") -> object:
    """
    List every machine, with all that its provider says of it.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.full_query
    """
    return _call("query", {}, query_type=query_type)


def select_query(query_type: str = "list_nodes_select") -> object:
    """
    List every machine, with the fields named in query.selection.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.select_query
    """
    return _call("query", {}, query_type=query_type)


def has_instance(name: str, provider: str | None = None) -> object:
    """
    Say whether a machine exists. It fails if a provider that may have it cannot be read.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.has_instance web1
    """
    return _call("has_instance", {}, name=name, provider=provider)


def get_instance(name: str, provider: str | None = None) -> object:
    """
    Show a machine, or None if there is none. It fails as has_instance does.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.get_instance web1
    """
    return _call("get_instance", {}, name=name, provider=provider)


def profile(
    profile: str, names: object, vm_overrides: object = None, opts: object = None, **kwargs: object
) -> object:
    """
    Create machines from a profile. Other keywords override its settings, and test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.profile web web1,web2 size=t3.large
    """
    return _call("profile", kwargs, profile=profile, names=names, vm_overrides=vm_overrides, opts=opts)


def create(provider: str, names: object, opts: object = None, **kwargs: object) -> object:
    """
    Create machines from settings, with no profile. test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.create aws web1 image=ami-0abc size=t3.micro
    """
    return _call("create", kwargs, provider=provider, names=names, opts=opts)


def map_run(path: str | None = None, opts: object = None, **kwargs: object) -> object:
    """
    Create the missing machines of a map: a path, map_data or map_pillar. test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.map_run /etc/salt/web.map parallel=True
    """
    return _call("map_run", kwargs, path=path, opts=opts)


def destroy(names: object, opts: object = None, provider: str | None = None, **kwargs: object) -> object:
    """
    Destroy machines. test=True gives the plan.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.destroy web1,web2
    """
    return _call("destroy", kwargs, names=names, provider=provider, opts=opts)


def action(
    fun: str | None = None,
    cloudmap: str | None = None,
    names: object = None,
    provider: str | None = None,
    instance: str | None = None,
    opts: object = None,
    **kwargs: object,
) -> object:
    """
    Run an action on machines or, given only a provider, one of its functions.

    CLI Example:

    .. code-block:: bash

        salt-call cloud.action stop instance=web1
    """
    return _call(
        "action",
        kwargs,
        fun=fun,
        cloudmap=cloudmap,
        names=names,
        provider=provider,
        instance=instance,
        opts=opts,
    )


def volume_list(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_list")


def volume_create(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_create")


def volume_delete(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_delete")


def volume_attach(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_attach")


def volume_detach(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("volume_detach")


def network_list(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("network_list")


def network_create(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("network_create")


def virtual_interface_list(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("virtual_interface_list")


def virtual_interface_create(*args: object, **kwargs: object) -> object:
    """Not available."""
    return command.refuse("virtual_interface_create")

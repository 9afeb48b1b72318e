"""Convex solids, which coal can measure between, and those of a URDF's links."""

import itertools
import math
from collections.abc import Iterable
from typing import TypeAlias
from xml.etree import ElementTree

import coal
import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from icarus_ros.arm.paths import Array
from icarus_ros.robot.arm import ArmConfig

Shape: TypeAlias = coal.CollisionGeometry

_REQUEST = coal.DistanceRequest()
_SIGNS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_THINNEST = 1e-4
"""Metres by which a flat mesh is thickened on each side."""

_SIDES = 24
"""A round shape is taken as the polygon of so many sides that lies around it."""


class Solid:
    """The convex hull of some points, which are given in the frame of the joint that carries them.

    `joint` counts along the arm's chain, with 0 for its root. `corners` are those of a box around it.
    """

    def __init__(self, name: str, joint: int, points: Array) -> None:
        self.name = name
        self.joint = joint
        self.corners = box(points.min(axis=0), points.max(axis=0))
        try:
            hull = ConvexHull(points)
        except QhullError:  # A flat mesh has no hull.
            hull = ConvexHull(box(points.min(axis=0) - _THINNEST, points.max(axis=0) + _THINNEST))
        used, faces = np.unique(hull.simplices, return_inverse=True)
        self.points: Array = hull.points[used]
        vertices = coal.StdVec_Vec3s()
        vertices.extend(list(self.points))
        triangles = coal.StdVec_Triangle()
        triangles.extend([coal.Triangle(*face) for face in faces.reshape(-1, 3).tolist()])
        self.shape = coal.Convex(vertices, triangles)


def box(least: ArrayLike, most: ArrayLike) -> Array:
    """The eight corners of a box that lies along the axes."""
    return np.where(_SIGNS > 0, most, least)


def capsule(end: Array, radius: float) -> Array:
    """Points whose hull contains all that is within `radius` of the line from the origin to `end`."""
    ball = _points_around(coal.Sphere(radius))
    return np.vstack([ball, ball + end])


def moved(placement: Array, points: Array) -> Array:
    """Rows of points, after a homogeneous transform."""
    result: Array = points @ placement[:3, :3].T + placement[:3, 3]
    return result


def inverse(placement: Array) -> Array:
    return np.asarray(np.linalg.inv(placement), dtype=np.float64)


def distance(first: Shape, first_at: Array, second: Shape, second_at: Array) -> float:
    """The metres between two shapes at two placements. If they overlap, it is minus the depth."""
    here = coal.Transform3s(first_at[:3, :3], first_at[:3, 3])
    there = coal.Transform3s(second_at[:3, :3], second_at[:3, 3])
    return float(coal.distance(first, here, second, there, _REQUEST, coal.DistanceResult()))


def box_shape(sides: Array) -> Shape:
    """A box around the origin."""
    return coal.Box(*sides.tolist())


def read_shapes(
    urdf: ElementTree.Element, model: pin.Model, links: Iterable[str], config: ArmConfig
) -> dict[str, list[Array]]:
    """For each link, the points of each of its collision shapes, in the frame of the link's joint.

    A mesh that cannot be read is an error, since nothing else says how large its link is.
    """
    shapes = {}
    for link in links:
        try:
            found = pin.buildGeomFromUrdfString(model, _with_shapes_of(link, urdf), pin.COLLISION)
        except (ValueError, RuntimeError):
            meshes = urdf.findall(f"link[@name='{link}']/collision/geometry/mesh")
            files = ", ".join(mesh.get("filename", "") for mesh in meshes)
            raise config.error(
                "description",
                f"cannot read {files}, the collision shape of {link}; "
                "install the robot's description on this machine, and source it",
            ) from None
        shapes[link] = [
            moved(each.placement.homogeneous, _points_around(each.geometry))
            for each in found.geometryObjects
        ]
    return shapes


def _with_shapes_of(name: str, urdf: ElementTree.Element) -> str:
    """The URDF with only one link's collision shapes, since Pinocchio reads all its meshes or none."""
    robot = ElementTree.Element("robot", name="robot")
    robot.extend(urdf.findall("joint"))
    for link in urdf.findall("link"):
        bare = ElementTree.SubElement(robot, "link", link.attrib)
        if link.get("name") == name:
            bare.extend(link.findall("collision"))
    return ElementTree.tostring(robot, encoding="unicode")


def _points_around(shape: Shape) -> Array:
    """Points whose hull contains a shape."""
    if isinstance(shape, coal.BVHModelBase):
        return np.array(shape.vertices())
    turns = np.linspace(0, math.tau, _SIDES, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns)]) / math.cos(math.pi / _SIDES)
    if isinstance(shape, coal.Cylinder):
        rings = [(shape.radius, -shape.halfLength), (shape.radius, shape.halfLength)]
    elif isinstance(shape, coal.Sphere):
        rings = [(across, up) for across, up in shape.radius * circle]
    else:
        shape.computeLocalAABB()
        return box(shape.aabb_local.min_, shape.aabb_local.max_)
    return np.vstack([np.insert(radius * circle, 2, height, axis=1) for radius, height in rings])

"""Admittance control that stays stable on a hard surface, although the force is sensed late.

admittance.py is the law. contact_history.py knows how much of the commanded motion has yet to be sensed, and
surface_stiffness.py how much force that will add. surface_search.py ends a vain search for a surface,
surface_slope.py helps a tool along one, and force_limit.py holds it back. `control/contact/` puts them between the
sources and the governor.

Vectors have six values: along three axes, and then about them.
"""

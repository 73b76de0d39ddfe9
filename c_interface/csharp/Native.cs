// The functions of ur5e_ik.h, as they are. C's bool is one byte, hence I1 on each that returns one.

using System;
using System.Runtime.InteropServices;

namespace Ur5eIk
{
    internal static class Native
    {
        private const string Library = "ur5e_ik_c";

        // Not a string, which the runtime would free.
        [DllImport(Library)]
        public static extern IntPtr last_error();

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool set_python(string executable);

        [DllImport(Library)]
        public static extern int create_session();

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool end_session(int session);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool set_boundary(int session, ref Boundary boundary);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool set_terrain(
            int session, double[,] heights, int xCount, int yCount, double spacing, double originX, double originY);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool set_way_points(int session, Vec3[] positions, int count);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool start_optimization(int session);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool solution_ready(int session);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool get_solution(int session, double t, out Solution solution);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool load_arm(int session, string config, string parameters);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_configure(int session, string parameters);

        [DllImport(Library)]
        public static extern int arm_joint_count(int session);

        [DllImport(Library)]
        public static extern double arm_period(int session);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_fk(int session, double[] joints, int count, string link, out FramePose pose);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_ik(
            int session, ref FramePose pose, double[] seed, [Out] double[] joints, int count);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool start_move_j(
            int session, double[] start, double[] goal, int count, double speed, double acceleration);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool start_move_l(
            int session, double[] start, int count, ref FramePose goal, double speed, double acceleration);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool move_ready(int session, out double duration);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool sample_move(
            int session, double t, [Out] double[] joints, [Out] double[] velocities, int count);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_reset(int session, double[] joints, int count);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_joints(int session, [Out] double[] joints, int count);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_set_pose(int session, ref FramePose pose);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_set_twist(int session, double[] twist);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_set_joints(int session, double[] joints, int count);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_stop(int session);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_step(
            int session, double[] measured, [Out] double[] joints, [Out] double[] velocities, int count,
            out FramePose tool);

        [DllImport(Library)] [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool arm_status(int session, out ArmStatus status);
    }
}

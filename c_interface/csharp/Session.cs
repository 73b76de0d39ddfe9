using System;
using System.Runtime.InteropServices;

namespace Ur5eIk
{
    /// <summary>
    /// A hopper and an arm. Each method is the function of ur5e_ik.h of the same name, and any thread may call it.
    /// A failure throws Ur5eIkException. Joints go into the caller's arrays, to spare the garbage collector.
    /// </summary>
    public sealed class Session : IDisposable
    {
        private readonly int number;

        public Session()
        {
            number = Native.create_session();
            Check(number != 0);
        }

        /// <summary>Choose the Python that has ur5e_ik, such as that of a virtual environment.</summary>
        public static void SetPython(string executable)
        {
            Native.set_python(executable);
            ThrowLastError();
        }

        /// <summary>End the session. A second call does nothing.</summary>
        public void Dispose()
        {
            Native.end_session(number);
            GC.SuppressFinalize(this);
        }

        // Unity's editor reloads scripts, but never the library, in which a forgotten session would live on.
        ~Session()
        {
            if (number != 0) Native.end_session(number);
        }

        // The hopper.

        public void SetBoundary(Boundary boundary) => Check(Native.set_boundary(number, ref boundary));

        public void SetTerrain(HeightMap map)
        {
            if (map.Heights == null) throw new Ur5eIkException("the height map has no heights");
            int xCount = map.Heights.GetLength(0);
            int yCount = map.Heights.GetLength(1);
            Check(Native.set_terrain(number, map.Heights, xCount, yCount, map.Spacing, map.OriginX, map.OriginY));
        }

        public void SetFlatTerrain() => Check(Native.set_terrain(number, null, 0, 0, 0, 0, 0));

        public void SetWayPoints(params Vec3[] positions) =>
            Check(Native.set_way_points(number, positions, positions?.Length ?? 0));

        public void StartOptimization() => Check(Native.start_optimization(number));

        /// <summary>False until the solve has succeeded. Throws if it has failed.</summary>
        public bool SolutionReady() => Check(Native.solution_ready(number));

        /// <summary>False until the solve has succeeded. Throws if it has failed.</summary>
        public bool GetSolution(double t, out Solution solution) => Check(Native.get_solution(number, t, out solution));

        // The arm.

        /// <summary>This waits for Python to start, so keep it out of a frame.</summary>
        public void LoadArm(string config = null, string parameters = null) =>
            Check(Native.load_arm(number, config, parameters));

        public void Configure(string parameters) => Check(Native.arm_configure(number, parameters));

        public int JointCount
        {
            get
            {
                int count = Native.arm_joint_count(number);
                Check(count != 0);
                return count;
            }
        }

        /// <summary>The seconds that one Step stands for.</summary>
        public double Period
        {
            get
            {
                double period = Native.arm_period(number);
                Check(period != 0);
                return period;
            }
        }

        /// <summary>The pose of a link, or by default of the tool point.</summary>
        public FramePose Fk(double[] joints, string link = null)
        {
            FramePose pose;
            Check(Native.arm_fk(number, joints, Count(joints), link, out pose));
            return pose;
        }

        /// <summary>Fill joints with the safe solution that is nearest to the seed. Throws if there is none.</summary>
        public void Ik(FramePose pose, double[] seed, double[] joints) =>
            Check(Native.arm_ik(number, ref pose, seed, joints, Count(joints, seed)));

        public void StartMoveJ(double[] start, double[] goal, double speed = 0, double acceleration = 0) =>
            Check(Native.start_move_j(number, start, goal, Count(start, goal), speed, acceleration));

        public void StartMoveL(double[] start, FramePose goal, double speed = 0, double acceleration = 0) =>
            Check(Native.start_move_l(number, start, Count(start), ref goal, speed, acceleration));

        /// <summary>False until the move is planned. Throws if planning has failed.</summary>
        public bool MoveReady(out double duration) => Check(Native.move_ready(number, out duration));

        /// <summary>False until the move is planned. Throws if planning has failed.</summary>
        public bool SampleMove(double t, double[] joints, double[] velocities) =>
            Check(Native.sample_move(number, t, joints, velocities, Count(joints, velocities)));

        public void Reset(double[] joints) => Check(Native.arm_reset(number, joints, Count(joints)));

        public void GetJoints(double[] joints) => Check(Native.arm_joints(number, joints, Count(joints)));

        public void SetPose(FramePose pose) => Check(Native.arm_set_pose(number, ref pose));

        public void SetTwist(Vec3 linear, Vec3 angular)
        {
            double[] twist = { linear.X, linear.Y, linear.Z, angular.X, angular.Y, angular.Z };
            Check(Native.arm_set_twist(number, twist));
        }

        public void SetJoints(double[] joints) => Check(Native.arm_set_joints(number, joints, Count(joints)));

        public void Stop() => Check(Native.arm_stop(number));

        /// <summary>Let one Period pass. Fills the two arrays with the command, and returns the tool's pose.</summary>
        public FramePose Step(double[] joints, double[] velocities, double[] measured = null)
        {
            FramePose tool;
            Check(Native.arm_step(number, measured, joints, velocities, Count(joints, velocities, measured), out tool));
            return tool;
        }

        public ArmStatus Status()
        {
            ArmStatus status;
            Check(Native.arm_status(number, out status));
            return status;
        }

        // The length that the arrays share, since C is told only one. It reports a null array itself.
        private static int Count(double[] first, double[] second = null, double[] third = null)
        {
            int count = first?.Length ?? 0;
            if ((second?.Length ?? count) != count || (third?.Length ?? count) != count)
                throw new Ur5eIkException("the arrays of joints differ in length");
            return count;
        }

        // False without an error means that a result is not ready yet.
        private bool Check(bool result)
        {
            if (!result) ThrowLastError();
            GC.KeepAlive(this); // or the finalizer could end the session during its last call
            return result;
        }

        private static void ThrowLastError()
        {
            IntPtr error = Native.last_error();
            if (Marshal.ReadByte(error) != 0) throw new Ur5eIkException(Marshal.PtrToStringAnsi(error));
        }
    }
}

// The structs of ur5e_ik.h. Units are SI, and axes are those of ROS: x forward, y left, z up. See UnityAxes.

using System;
using System.Runtime.InteropServices;

namespace Ur5eIk
{
    /// <summary>Three doubles, laid out as C's array of them.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Vec3
    {
        public double X, Y, Z;

        public Vec3(double x, double y, double z)
        {
            X = x;
            Y = y;
            Z = z;
        }
    }

    /// <summary>An orientation, as a quaternion.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Quat
    {
        public double X, Y, Z, W;

        public Quat(double x, double y, double z, double w)
        {
            X = x;
            Y = y;
            Z = z;
            W = w;
        }
    }

    /// <summary>A hop's two ends. The angular values are roll, pitch and yaw, and their rates.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Boundary
    {
        public Vec3 InitialLinearPosition, InitialLinearVelocity, InitialAngularPosition, InitialAngularVelocity;
        public Vec3 FinalLinearPosition, FinalLinearVelocity, FinalAngularPosition, FinalAngularVelocity;
        public Vec3 InitialFootPosition;
        public double Duration;
    }

    /// <summary>The hopper at one time.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Solution
    {
        public Vec3 LinearPosition, LinearVelocity, AngularPosition, AngularVelocity;
        public Vec3 FootPosition, FootForce;
        private byte contact; // C's bool is one byte, and C#'s would be marshalled as four

        public bool Contact => contact != 0;
    }

    /// <summary>A pose in the arm's world.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct FramePose
    {
        public Vec3 Position;
        public Quat Orientation;
    }

    /// <summary>What the arm is doing, and why. The errors are from the tool to its setpoint, in m and rad.</summary>
    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Ansi)]
    public struct ArmStatus
    {
        public double PositionError, OrientationError;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 32)] public string State;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 32)] public string Reason;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 512)] public string Message;
    }

    /// <summary>Ground whose height at x = OriginX + i Spacing, y = OriginY + j Spacing is Heights[i, j].</summary>
    public struct HeightMap
    {
        public double[,] Heights;
        public double Spacing, OriginX, OriginY;
    }

    /// <summary>A call has failed. The message is last_error's.</summary>
    public class Ur5eIkException : Exception
    {
        public Ur5eIkException(string message) : base(message) { }
    }
}
